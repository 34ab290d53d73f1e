import type { RecordedCall } from '../../demo/model/index.js';
import { ToolCall, Usage } from '../../protocol/events/sessions.js';
import type { Evidence } from './evidence.js';
import { OUTPUT_TOKENS, STEPS_EACH, WORKS } from './workload.js';

const times = <Item>(items: Item[], wanted: Item) => items.filter((item) => item === wanted).length;

function everyRunDone({ runs, plan, events, committed }: Evidence) {
  return [
    ...(runs.length === WORKS.length ? [] : [`There are ${runs.length} runs for ${WORKS.length} works.`]),
    ...(plan?.state === 'done' ? [] : [`The plan is ${plan?.state}.`]),
    ...runs
      .filter(({ state }) => state !== 'done')
      .map(
        ({ id, project, state, reason, detail }) => `${id} of ${project} is ${state} (${reason}): ${detail}`,
      ),
    ...events
      .filter(({ type }) => type === 'run.waiting')
      .map(({ runId, data }) => `${runId} asked for a person: ${String(data.detail)}`),
    ...committed
      .filter(({ steps }) => steps < STEPS_EACH)
      .map(({ work, steps }) => `git has ${steps} of the ${STEPS_EACH} steps of ${work}.`),
  ];
}

/** A session has one first prompt and at most one handover. Each other prompt is a resume that the log names. */
function everyPromptOnce({ runs, events, calls }: Evidence) {
  return runs.flatMap(({ id, sessionIds }) => {
    const sessions = sessionIds.map(
      (sessionId) => calls.findLast((call) => call.sessionId === sessionId)?.userTexts ?? [],
    );
    const isHandover = (text: string) => text.startsWith('It is time to hand over');
    const heard = sessions.flatMap(([first, ...later]) =>
      later.filter((text) => text !== first && !isHandover(text)),
    );
    const sent = events.filter(({ runId, type }) => runId === id && type === 'run.resumed');

    return [
      ...(sessions.some((texts) => times(texts, texts[0]) > 1)
        ? [`${id} heard its first prompt twice.`]
        : []),
      ...(sessions.some((texts) => texts.filter(isHandover).length > 1)
        ? [`${id} heard a handover twice.`]
        : []),
      ...(heard.length === sent.length
        ? []
        : [`${id} was resumed ${sent.length} times, and heard ${heard.length}.`]),
    ];
  });
}

/** A step that writes again after another has begun in its directory was at work beside that one. */
function oneWriter({ writes }: Evidence) {
  const writers = new Map<string, string[]>();
  const faults = new Set<string>();
  for (const { step, directory } of writes) {
    const earlier = writers.get(directory) ?? [];
    if (!earlier.includes(step)) writers.set(directory, [...earlier, step]);
    else if (earlier.at(-1) !== step) faults.add(`${step} wrote beside ${earlier.at(-1)} in ${directory}.`);
  }
  return [...faults];
}

function everyEventOnce({ runs, events, calls }: Evidence) {
  const logged = events.flatMap(({ type, runId, sessionId, data }) => [
    `${type} of ${runId}`,
    `${type} of ${sessionId}`,
    ...(type === 'tool.execute.after'
      ? [`${type} of ${/step-\d+/.exec(ToolCall.parse(data).title)?.[0]}`]
      : []),
  ]);
  const due = new Set([
    ...runs.flatMap(({ id, state }) => [
      `run.started of ${id}`,
      ...(state === 'done' ? [`run.done of ${id}`] : []),
    ]),
    ...calls.map(({ sessionId }) => `session.created of ${sessionId}`),
    ...calls
      .flatMap(({ lastToolResult }) => /finished (step-\d+)/.exec(lastToolResult)?.[1] ?? [])
      .map((step) => `tool.execute.after of ${step}`),
  ]);

  return [
    ...[...due]
      .filter((event) => times(logged, event) !== 1)
      .map((event) => `${event} is logged ${times(logged, event)} times.`),
    ...events
      .filter(({ type }) => type === 'node.events_missing')
      .map(({ node, data }) => `${node}: ${String(data.detail)}`),
  ];
}

function inputTokensOf({ step }: RecordedCall) {
  return step && 'usage' in step ? step.usage?.input : undefined;
}

/** A call may be missing only if it was cut off, and it was not if its turn went on to another call. */
function ledgerAgrees({ events, calls, cost }: Evidence) {
  const told = new Set(
    events.filter(({ type }) => type === 'session.usage').map(({ data }) => Usage.parse(data).tokens.input),
  );
  const counted = calls.filter((call) => told.has(inputTokensOf(call) ?? NaN));
  const wentOn = (call: RecordedCall) =>
    calls.some(
      ({ sessionId, userTexts, toolResults }) =>
        sessionId === call.sessionId &&
        userTexts.length === call.userTexts.length &&
        toolResults > call.toolResults,
    );
  const missing = calls.filter((call) => !counted.includes(call) && wentOn(call));
  const served = counted.reduce((sum, call) => sum + (inputTokensOf(call) ?? 0) + OUTPUT_TOKENS, 0);
  const booked = cost.rows.reduce((sum, { tokens }) => sum + tokens, 0);

  return [
    ...missing.map(
      (call) => `The call of ${inputTokensOf(call)} tokens by ${call.sessionId} is in no event.`,
    ),
    ...(booked === served ? [] : [`The ledger has ${booked} tokens, and the model served ${served}.`]),
  ];
}

/** Each gives a sentence for every breach of its guarantee. */
export const CHECKS = {
  done: everyRunDone,
  prompts: everyPromptOnce,
  writers: oneWriter,
  events: everyEventOnce,
  ledger: ledgerAgrees,
  orphans: ({ strays }: Evidence) => strays.map((command) => `Still running: ${command}`),
};
