// Runs inside opencode 1.
import { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';

const SIGNAL_BASE = 128;

let isInstalled = false;

/**
 * opencode's shell tool waits for an exit status, and so hangs until its time limit when a signal has ended the command. An
 * interrupt ends commands that way, to get their call's tokens. So such a process gets the status that a shell would give it.
 */
export function giveSignalledCommandsAStatus(): void {
  if (isInstalled) return;
  isInstalled = true;

  // oxlint-disable-next-line typescript/unbound-method -- it is only ever applied to its receiver
  ChildProcess.prototype.emit = new Proxy(ChildProcess.prototype.emit, {
    apply(emit, child, args: [event: string, code?: number | null, signal?: NodeJS.Signals | null]) {
      const [event, code, signal] = args;
      const isSignalled = event === 'exit' && code === null && signal;
      return Reflect.apply(
        emit,
        child,
        isSignalled ? [event, SIGNAL_BASE + constants.signals[signal], signal] : args,
      );
    },
  });
}
