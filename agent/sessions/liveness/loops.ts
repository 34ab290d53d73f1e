const REPEATS = 5;
const LONGEST_CYCLE = 3;

/** Notices when one tool call, or a short cycle of them, keeps coming back with the same result. */
export class LoopDetector {
  private readonly recentOf = new Map<string, string[]>();

  /** `signature` is equal for calls with the same tool, arguments and result. */
  closesLoop(sessionId: string, signature: string): boolean {
    const recent = [...(this.recentOf.get(sessionId) ?? []), signature].slice(-REPEATS * LONGEST_CYCLE);
    this.recentOf.set(sessionId, recent);

    return Array.from({ length: LONGEST_CYCLE }, (_, index) => index + 1).some((cycle) => {
      const span = recent.slice(-REPEATS * cycle);
      return span.length === REPEATS * cycle && span.every((call, index) => call === span[index % cycle]);
    });
  }

  reset(): void {
    this.recentOf.clear();
  }
}
