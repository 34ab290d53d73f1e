import { existsSync, readFileSync } from 'node:fs';
import type { ModelCall, Step } from '../../demo/model/index.js';
import type { Machine } from '../support/machine.js';
import { COMMIT, isHandoverPrompt, setStatus } from '../support/model.js';
import { delegate, roleIn, verdict } from '../support/team.js';

export const ROOT = 'ai-os-interfaces';
const MIDDLE = ['ai-os-l0', 'ai-os-l1', 'ai-os-l2', 'ai-os-launcher'];
const TIP = 'ai-os-rom';
export const GRAPH = [ROOT, ...MIDDLE, TIP];
export const DEPENDENCIES = {
  ...Object.fromEntries(MIDDLE.map((project) => [project, { depends_on: [ROOT] }])),
  [TIP]: { depends_on: MIDDLE },
};

export const REVIEWED = 'ai-os-l2';
/** Its coordinator has a builder do the work. */
export const DELEGATED = 'site';
export const PROJECTS = [...GRAPH, 'app', DELEGATED];

const task = (id: string, ...dependencies: string[]) => ({ id, prompt: `Do <${id}>.`, dependencies });
export const PLAN = {
  project: 'app',
  tasks: [
    task('schema'),
    task('server', 'schema'),
    task('client', 'schema'),
    task('docs', 'server', 'client'),
  ],
};

/** Each is a project or a task of the plan, and is done when `NAME.txt` has this many lines. */
export const WORKS = [...GRAPH, DELEGATED, ...PLAN.tasks.map(({ id }) => id)];
export const STEPS_EACH = 4;

/** Their first session gives up after a turn, so that Hal climbs the ladder to a handover. */
const HANDED_OVER = ['ai-os-l1', 'client'];
const STEPS_A_TURN = 2;
const STOP = { text: 'Stopping here.' };

/** A call's input tokens are this and its number, so that the ledger tells which call it means. */
export const BASE_TOKENS = 10_000;
export const OUTPUT_TOKENS = 100;

/** It leaves a process loose, and notes five times over a second that it is writing in its directory. */
const STEP_SCRIPT = `#!/bin/sh
setsid sleep 3600 >/dev/null 2>&1 &
for beat in 1 2 3 4 5; do echo "$2 $PWD" >> "$(dirname "$0")/writes.log"; sleep 0.2; done
echo "$2" >> "$1.txt"
if [ "$(wc -l < "$1.txt")" -ge ${STEPS_EACH} ]; then echo ENOUGH; fi
echo "finished $2"
`;

/** A model that reads how far it is from the files, so that it can go on after any fault. */
export class Workload {
  /** When each call came, by its input tokens. */
  readonly calledAt = new Map<number, number>();
  private readonly firstSessions = new Map<string, string | undefined>();
  private readonly script: string;
  private readonly reported = new Set<string>();
  private readonly answered = new Set<string | undefined>();

  constructor(private readonly machine: Machine) {
    this.script = machine.write('step.sh', STEP_SCRIPT, 0o755);
    for (const project of PROJECTS)
      machine.teach(project, (call) =>
        this.answer(/<(\w+)>\./.exec(call.userTexts[0] ?? '')?.[1] ?? project, call),
      );
  }

  /** Each moment at which a step wrote, in order. */
  writes() {
    const file = this.machine.path('writes.log');
    const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => ({ step: line.split(' ', 1).join(), directory: line.replace(/^\S+ /, '') }));
  }

  /** From 0 to 1, and beyond it if steps had to be repeated. */
  progress() {
    return new Set(this.writes().map(({ step }) => step)).size / (WORKS.length * STEPS_EACH);
  }

  isFinished() {
    return this.reported.size === WORKS.length;
  }

  private answer(work: string, call: ModelCall): Step {
    const number = this.calledAt.size + 1;
    const usage = { input: BASE_TOKENS + number, output: OUTPUT_TOKENS };
    this.calledAt.set(usage.input, Date.now());
    return { ...this.stepFor(work, `step-${number}`, call), usage, delayMs: 200 };
  }

  private stepFor(work: string, step: string, call: ModelCall): Step {
    const role = roleIn(call);
    if (role === 'coordinator') return this.once(call, delegate('builder', `Do <${work}>.`));
    if (role === 'validator') return this.once(call, verdict('pass', 'Fine.'));

    const command = this.commandFor(work, step, call);
    // The step's name comes first, where the event's title keeps it.
    return command === undefined
      ? STOP
      : { tool: 'bash', args: { command: `: ${step}; ${command}`, description: step } };
  }

  /** Calls a tool of Hal's until the session has heard from it, or of the delegate. */
  private once({ sessionId, toolResults, userTexts }: ModelCall, step: Step) {
    if (toolResults > 0 || userTexts.slice(1).some((text) => text.includes(STOP.text)))
      this.answered.add(sessionId);
    return this.answered.has(sessionId) ? STOP : step;
  }

  private commandFor(work: string, step: string, call: ModelCall) {
    const { sessionId, userTexts, toolResults, lastToolResult } = call;
    if (!this.firstSessions.has(work)) this.firstSessions.set(work, sessionId);
    const finished = `echo "finished ${step}"`;
    // A writer in its caller's directory has notes of its own.
    const notes = /\.context\/(runs\/\w+\/)/.exec(userTexts[0] ?? '')?.[1] ?? '';

    if (isHandoverPrompt(call))
      return toolResults === 0 ? `echo Halfway. >> .context/PROGRESS.md; ${finished}` : undefined;
    if (lastToolResult.includes('REPORTED')) return void this.reported.add(work);
    if (lastToolResult.includes('ENOUGH'))
      // A kill in the middle of a commit leaves git's lock.
      return `rm -f "$(git rev-parse --git-path index.lock)"; ${COMMIT}; ${setStatus('done', `${notes}PROGRESS.md`)}; echo REPORTED; ${finished}`;

    const hasGivenUp =
      HANDED_OVER.includes(work) && this.firstSessions.get(work) === sessionId && userTexts.length > 1;
    return hasGivenUp || toolResults >= STEPS_A_TURN ? undefined : `${this.script} ${work} ${step}`;
  }
}
