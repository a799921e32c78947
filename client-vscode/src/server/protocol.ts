/** What the extension and the server say to each other beyond standard LSP. Lines are 0-based. */

export type State =
  | "none"
  | "up-to-date"
  | "out-of-date"
  | "not-covered"
  | "needs-review"
  | "draft"
  | "invalid"
  | "queued"
  | "running"
  | "failed";

export type Verdict = "failing" | "out-of-date" | "not-covered" | "not-run" | "passing";

export interface Scenario {
  id: string;
  name: string;
  line: number;
  verdict: Verdict;
  /** A few words to show after the verdict. They may be empty. */
  reason: string;
  /** What its verdict rests on, in one sentence. */
  why: string;
  /** What a runner or a person reported, and the line of the step that failed. */
  failure: { message: string; line: number } | null;
}

export interface Feature {
  uri: string;
  platform: string;
  verdict: Verdict;
  state: State;
  detail: string;
  scenarios: Scenario[];
}

export interface UseCase {
  ucId: string;
  name: string;
  line: number;
  verdict: Verdict;
  state: State;
  detail: string;
  features: Feature[];
}

export interface FirstStep {
  title: string;
  detail: string;
  /** It is empty while a command works, and the title then says what it does. */
  command: string;
  /** Names the project's folder. */
  argument: Target;
}

export interface Prd {
  uri: string;
  ticket: string;
  /** On the first PRD of a project that is not under way yet. */
  firstStep?: FirstStep;
  title: string;
  summary: string;
  useCases: UseCase[];
}

export interface Summary {
  language?: string;
  text: string;
  useCases: { ucId: string; name: string; lineStart: number; lineEnd: number }[];
}

/** Where requests go, and with which key. */
export interface Access {
  provider: string | null;
  apiKey: string | null;
  baseUrl: string | null;
  /** The address of the Messages API, from the setting or the environment. It is null with a cloud provider. */
  address: string | null;
  /** Forbids the environment's credentials, because they are for another address or a stored key may come first. */
  withoutEnvironmentKey: boolean;
  /** This address has no stored key, but another has. */
  keyForAnotherAddress: boolean;
  /** Has the server ask whether a stored key is for this address, and send `uclens/keepApiKey` if it is. */
  keyWithoutAddress: boolean;
}

export interface Settings extends Access {
  model: string | null;
  jobs: number | null;
}

/** One of the editor's own language models. */
export interface Model {
  id: string;
  name: string;
  vendor: string;
  chosen: boolean;
}

export interface ModelRequest {
  id: string;
  prompt: string;
  /** Names the request in `uclens/modelWrote`. */
  token: string;
}

export type Failure = "consent" | "quota" | "rate" | "length" | "gone" | "other";

export type ModelReply = { text: string } | { failure: Failure; detail: string };

export interface Report {
  text: string;
  reveal: boolean;
}

/** A question whose answers each have a description, which may be empty. */
export interface Choices {
  question: string;
  items: { label: string; detail: string }[];
}

export interface Input {
  title: string;
  prompt: string;
}

export interface Message {
  type: 1 | 2 | 3 | 4 | 5;
  message: string;
  buttons?: { title: string; command: string; argument: Target | null }[];
}

export interface Review {
  title: string;
  /** Notes that the user should read before accepting. */
  remarks: string[];
  /** The changes. If there are none, the remarks say what they are. */
  files: { uri: string; before: string | null; after: string }[];
}

/** What `uclens.test` and `uclens.results` answer. */
export interface Recording {
  recorded: { sc_id: string; platform: string; result: "pass" | "fail" | "blocked" | "not_run" }[];
  unmatched: string[];
  warnings: string[];
}

/** The one argument of every server command. */
export interface Target {
  uri: string;
  ucId?: string;
  ucIds?: string[];
  platform?: string;
  offline?: boolean;
  uris?: string[];
  output?: string;
  scId?: string;
}
