import type { Failure } from "../server/protocol";

/**
 * Why one of the editor's models gave no answer. VS Code has codes for three cases, and Copilot names two more;
 * other vendors have only their words.
 */
export function failureOf(error: unknown): Failure {
  const { code, name, message = "" } = (error ?? {}) as { code?: unknown; name?: unknown; message?: string };
  if (code === "NoPermissions") return "consent";
  if (code === "NotFound") return "gone";
  if (name === "ChatRateLimited") return "rate";
  if (code === "Blocked" || name === "ChatQuotaExceeded" || /\bquota\b/i.test(message)) return "quota";
  if (/rate.?limit|too many requests/i.test(message)) return "rate";
  if (/exceeds token limit|context (?:length|window)|prompt is too long/i.test(message)) return "length";
  return "other";
}
