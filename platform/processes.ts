import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import * as z from 'zod';
import { attempt } from './attempt.js';
import { pollFor } from './waiting.js';

const HAS_PROC = process.platform === 'linux';
const GRACE_MS = 3000;
const KILL_ROUNDS = 5;
const TICK_MS = 10;

/** Pids are reused, so a process is identified by its pid and its start time. */
export const ProcessIdentity = z.object({ pid: z.number(), startedAt: z.string() });
export type ProcessIdentity = z.infer<typeof ProcessIdentity>;

function readProc(path: string): string {
  return attempt(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';
}

function ps(...args: string[]): string {
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  return spawnSync('ps', args, { encoding: 'utf8', env, maxBuffer: Infinity }).stdout.trim();
}

/** The fields of /proc/PID/stat from the third on. The second is the process name, which may contain spaces. */
function statFields(pid: number): string[] {
  const stat = readProc(`${pid}/stat`);
  return stat ? stat.slice(stat.lastIndexOf(')') + 2).split(' ') : [];
}

/** Returns undefined for a process that has ended, including a zombie. */
export function identify(pid: number): ProcessIdentity | undefined {
  const fields = HAS_PROC ? statFields(pid) : ps('-o', 'state=,lstart=', '-p', String(pid)).split(/\s+/);
  const [state] = fields;
  if (!state || /^[ZX]/.test(state)) return undefined;

  const start = HAS_PROC ? [readProc('sys/kernel/random/boot_id').trim(), fields[19]] : fields.slice(1);
  return { pid, startedAt: start.join(' ') };
}

export function isAlive({ pid, startedAt }: ProcessIdentity): boolean {
  return identify(pid)?.startedAt === startedAt;
}

export function isBelow(pid: number, ancestorPid: number): boolean {
  const parentPid = Number(HAS_PROC ? statFields(pid)[1] : ps('-o', 'ppid=', '-p', String(pid)));
  return parentPid === ancestorPid || (parentPid > 1 && isBelow(parentPid, ancestorPid));
}

/** The CPU time used by the processes and by their reaped children. */
export function cpuTimeMs(processes: ProcessIdentity[]): number {
  const secondsOf = (clock: string): number =>
    clock.split(':').reduce((total, part) => total * 60 + Number(part), 0);
  const usedBy = (pid: number): number =>
    HAS_PROC
      ? statFields(pid)
          .slice(11, 15)
          .reduce((total, ticks) => total + Number(ticks) * TICK_MS, 0)
      : secondsOf(ps('-S', '-o', 'time=', '-p', String(pid))) * 1000;
  return processes.reduce((total, { pid }) => total + usedBy(pid), 0);
}

interface ListedProcess {
  pid: number;
  parentPid: number;
  groupId: number;
  environment: string[];
}

function listProcesses(): ListedProcess[] {
  if (!HAS_PROC) {
    return ps('-AEww', '-o', 'pid=,ppid=,pgid=,command=')
      .split('\n')
      .map((line) => line.trim().split(/\s+/))
      .map(([pid, parentPid, groupId, ...environment]) => ({
        pid: Number(pid),
        parentPid: Number(parentPid),
        groupId: Number(groupId),
        environment,
      }));
  }
  return readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => {
      const [, parentPid, groupId] = statFields(pid);
      const environment = readProc(`${pid}/environ`).split('\0');
      return { pid, parentPid: Number(parentPid), groupId: Number(groupId), environment };
    });
}

/**
 * Finds the processes whose environment has `variable` set to one of `values`, and their descendants. Unlike a process
 * group, such a marker survives `nohup` and `setsid`. But macOS hides the environment of its own shells, so `leader` and
 * its process group count too. Give only a leader that was alive a moment ago: an old group's id may be another's by now.
 */
export function findProcessesByEnv(
  variable: string,
  values: string[],
  leader?: ProcessIdentity,
): ProcessIdentity[] {
  const marks = new Set(values.map((value) => `${variable}=${value}`));
  const others = listProcesses().filter(({ pid }) => pid !== process.pid);
  const isPidReused = leader && (identify(leader.pid) ?? leader).startedAt !== leader.startedAt;
  const leaderPid = isPidReused ? undefined : leader?.pid;
  const found = new Set(
    others.filter(
      ({ pid, groupId, environment }) =>
        pid === leaderPid || groupId === leaderPid || environment.some((entry) => marks.has(entry)),
    ),
  );

  // Iterating a Set visits entries added during the loop, so this reaches all descendants.
  for (const { pid } of found) {
    for (const child of others) if (child.parentPid === pid) found.add(child);
  }
  return [...found].flatMap(({ pid }) => identify(pid) ?? []);
}

function signalAll(processes: ProcessIdentity[], signal: NodeJS.Signals): void {
  for (const { pid } of processes.filter(isAlive)) {
    try {
      process.kill(pid, signal);
    } catch {
      // It ended by itself, or belongs to another user.
    }
  }
}

export async function endProcesses(processes: ProcessIdentity[], graceMs: number = GRACE_MS): Promise<void> {
  const allEnded = (): boolean => !processes.some(isAlive);
  signalAll(processes, 'SIGTERM');
  if (await pollFor(allEnded, { timeoutMs: graceMs, intervalMs: 20 })) return;
  signalAll(processes, 'SIGKILL');
  await pollFor(allEnded, { timeoutMs: GRACE_MS, intervalMs: 20 });
}

export async function endProcessesByEnv(
  variable: string,
  values: string[],
  leader?: ProcessIdentity,
): Promise<void> {
  // A process may start another while it is being ended, so look again.
  for (let round = 0; round < KILL_ROUNDS; round++) {
    const marked = findProcessesByEnv(variable, values, leader);
    if (marked.length === 0) return;
    await endProcesses(marked, round === 0 ? GRACE_MS : 0);
  }
}
