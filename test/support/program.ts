import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { packageFile } from '../../platform/paths.js';
import { until } from './until.js';

export type ProgramName = 'hal-supervisor' | 'hal-agent' | 'halctl' | { executable: string };

/** One of the built programs, or any executable, as a process. */
export class Program {
  stdout = '';
  stderr = '';
  readonly exited: Promise<number | null>;

  private readonly child: ChildProcess;

  constructor(name: ProgramName, args: string[], env: NodeJS.ProcessEnv, cwd?: string) {
    const [executable, ...script] =
      typeof name === 'string' ? [process.execPath, packageFile(`dist/${name}.js`)] : [name.executable];
    // A process group of its own, so that a test can press Ctrl-C on it as a terminal does.
    this.child = spawn(executable, [...script, ...args], {
      env,
      cwd,
      detached: true,
    });
    this.child.stdout?.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.exited = once(this.child, 'close').then(() => this.child.exitCode);
  }

  get pid() {
    return this.child.pid ?? NaN;
  }

  get output() {
    return this.stdout + this.stderr;
  }

  async says(pattern: RegExp) {
    const hasEnded = () => this.child.stderr?.closed === true && this.child.stdout?.closed === true;
    await until(
      `the output ${pattern}`,
      () => pattern.test(this.output) || hasEnded(),
      () => this.output,
    );

    const match = pattern.exec(this.output);
    if (!match) throw new Error(`The program ended without the output ${pattern}:\n${this.output}`);
    return match;
  }

  signal(signal: NodeJS.Signals) {
    this.child.kill(signal);
  }

  pressControlC() {
    process.kill(-this.pid, 'SIGINT');
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.signal(signal);
    this.signal('SIGCONT');
    return this.exited;
  }

  async finished() {
    const status = await this.exited;
    return { status, stdout: this.stdout, stderr: this.stderr };
  }
}
