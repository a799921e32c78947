// WANT not_run
test.failing("is expected to fail", () => expect(1).toBe(2));
