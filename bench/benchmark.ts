export interface Figure {
  name: string;
  /** With its unit. */
  value: string;
  /** A figure without one is there for comparison. */
  target?: { text: string; met: boolean };
}

export interface Context {
  /** How often to measure. A figure is the median. */
  rounds: number;
  /** How long the fleet works. */
  minutes: number;
  /** An empty folder on a real disk, removed afterwards. */
  folder: string;
  /** Aborts on Ctrl-C. A benchmark then stops what it has started, and throws. */
  signal: AbortSignal;
}

export interface Benchmark {
  name: string;
  summary: string;
  run(context: Context): Promise<Figure[]>;
}
