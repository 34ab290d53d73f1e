import {
  type EventData,
  type EventType,
  jobStarted,
  projectPublished,
  provisionComplete,
  runChecked,
  runDone,
  runFailed,
  runStarted,
  runWaiting,
  sessionCreated,
  sessionError,
  sessionIdle,
  toolExecuted,
} from '../protocol/events/index.js';
import { shortCommit } from '../protocol/format.js';

/** What the tour says when an event of one type is logged. It has no other way to speak in a scene. */
export interface Line {
  type: string;
  tell(data: EventData, ordinal: number): string | undefined;
}

/** `ordinal` is 1 for the run's first event of this type. With undefined, the next line for the type is asked. */
export function on<Data>(
  event: EventType<Data>,
  tell: (data: Data, ordinal: number) => string | undefined,
): Line {
  return { type: event.type, tell: (data, ordinal) => tell(event.data.parse(data), ordinal) };
}

/** Said in every scene, unless the scene has words of its own for the event. */
export const COMMON_NARRATION: Line[] = [
  on(provisionComplete, ({ fixes, installed }) =>
    installed ? undefined : `Hal writes what needs no approval: ${fixes.map(({ file }) => file).join(', ')}.`,
  ),
  on(runStarted, () => 'Its parent has a new milestone, so Hal starts a run.'),
  on(sessionCreated, () => 'Hal starts an opencode session.'),
  on(toolExecuted, ({ tool, ok, title }) => `  ${tool}${ok ? '' : ' (failed)'}: ${title}`),
  on(sessionIdle, ({ turn }) => (turn?.report.status === 'done' ? 'The session reports done.' : undefined)),
  on(sessionError, ({ message }) => `The turn failed: ${message}`),
  on(jobStarted, ({ command }) => `Hal checks that with \`${command}\`.`),
  on(runChecked, ({ check, passed, summary }) =>
    passed ? `The ${check} passed.` : `The ${check} failed: ${summary}`,
  ),
  on(runDone, ({ commit }) => `The run is done, at commit ${shortCommit(commit)}.`),
  on(projectPublished, ({ ref }) => `Hal pushes that milestone to the project's remote, as ${ref}.`),
  on(runWaiting, ({ detail }) => `The run waits for a person: ${detail}`),
  on(runFailed, ({ detail }) => `The run failed: ${detail}`),
];
