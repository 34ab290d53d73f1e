import type { RecordedCall } from '../../demo/model/index.js';
import { ToolCall, Usage } from '../../protocol/events/sessions.js';
import { countTokens } from '../../protocol/money.js';
import type { Event } from '../../protocol/records/index.js';
import { Turn } from '../../protocol/turns.js';
import type { Evidence } from './evidence.js';
import { BASE_TOKENS, DELEGATED, OUTPUT_TOKENS, REVIEWED, STEPS_EACH, WORKS } from './workload.js';

const times = <Item>(items: Item[], wanted: Item) => items.filter((item) => item === wanted).length;

/** The longest that a call, with its tool, takes on a busy machine. */
const CALL_MS = 10_000;

/** Whether opencode was killed or frozen during what began at this time. */
function mayBeCutOff({ struck }: Evidence, time: number) {
  return struck.some(
    ({ target, from, to }) => target === 'the opencode' && time >= from - CALL_MS && time <= to,
  );
}

/** The model asks for its delegate again if a fault has taken the answer from it. */
function everyRunOnce({ runs, calls }: Evidence) {
  const asked = calls.filter(({ step }) => step && 'tool' in step && step.tool === 'hal_delegate').length;
  const below = (project: string) =>
    runs.filter((run) => run.project === project && run.parentId !== null).length;
  const counts = [
    { what: 'top runs', count: runs.filter(({ parentId }) => parentId === null).length, least: WORKS.length },
    { what: 'reviewers', count: below(REVIEWED), least: 1 },
    { what: 'delegates', count: below(DELEGATED), least: 1, most: asked },
  ];
  return counts
    .filter(({ count, least, most = least }) => count < least || count > most)
    .map(({ what, count }) => `There are ${count} ${what}.`);
}

function everyRunDone(evidence: Evidence) {
  const { runs, plan, events, committed } = evidence;
  return [
    ...everyRunOnce(evidence),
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
function everyPromptOnce(evidence: Evidence) {
  const { runs, events, calls } = evidence;
  return runs.flatMap(({ id, sessionIds }) => {
    const sessions = sessionIds.map(
      (sessionId) => calls.findLast((call) => call.sessionId === sessionId)?.userTexts ?? [],
    );
    const isHandover = (text: string) => text.startsWith('It is time to hand over');
    const heard = sessions.flatMap(([first, ...later]) =>
      later.filter((text) => text !== first && !isHandover(text)),
    );
    const sent = events.filter(({ runId, type }) => runId === id && type === 'run.resumed');
    const handovers = events.filter(({ runId, type }) => runId === id && type === 'run.handover');
    const unheard = handovers.filter(
      ({ at }, index) => !sessions[index]?.some(isHandover) && !mayBeCutOff(evidence, Date.parse(at)),
    );

    return [
      ...(sessions.some((texts) => times(texts, texts[0]) > 1)
        ? [`${id} heard its first prompt twice.`]
        : []),
      ...(sessions.some((texts) => texts.filter(isHandover).length > 1)
        ? [`${id} heard a handover twice.`]
        : []),
      ...(sessions.length === handovers.length + 1
        ? []
        : [`${id} has ${sessions.length} sessions for ${handovers.length} handovers.`]),
      ...unheard.map(({ at }) => `${id} never heard its handover of ${at}.`),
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

/** What an event tells of, where that can happen only once. */
function factOf({ type, data }: Event) {
  if (type === 'tool.execute.after') return /step-\d+/.exec(ToolCall.parse(data).title)?.[0];
  if (type === 'session.usage') return `${Usage.parse(data).messageId}${data.cutOff ? ', estimated' : ''}`;
  return type === 'session.idle' ? Turn.safeParse(data.turn).data?.id : undefined;
}

function everyEventOnce({ runs, events, calls }: Evidence) {
  const facts = events.flatMap((event) => (factOf(event) ? [`${event.type} of ${factOf(event)}`] : []));
  const logged = [
    ...facts,
    ...events.flatMap(({ type, runId, sessionId }) => [`${type} of ${runId}`, `${type} of ${sessionId}`]),
  ];
  const due = new Set([
    ...runs.flatMap(({ id, state }) => [
      `run.started of ${id}`,
      ...(state === 'done' ? [`run.done of ${id}`] : []),
    ]),
    ...facts,
    ...calls.flatMap(({ sessionId }) => [`session.created of ${sessionId}`, `session.ended of ${sessionId}`]),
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

const ESTIMATE_TOLERANCE = 0.2;

/** Each call is counted exactly, unless a crash of opencode met it. Then it is estimated, if its answer had arrived. */
function ledgerAgrees(evidence: Evidence) {
  const { events, calls, cost, calledAt, writes } = evidence;
  const usages = events.flatMap(({ type, sessionId, data }) =>
    type === 'session.usage' ? [{ sessionId, ...Usage.parse(data) }] : [],
  );
  const told = new Set(usages.flatMap(({ cutOff, tokens }) => (cutOff ? [] : tokens.input)));
  const estimates = usages.filter(
    ({ cutOff, messageId }) =>
      cutOff && usages.every((other) => other.cutOff || other.messageId !== messageId),
  );
  const faults: string[] = [];
  let served = estimates.reduce((sum, { tokens }) => sum + countTokens(tokens), 0);

  const hasRun = (call: RecordedCall) =>
    writes.some(({ step }) => step === `step-${(inputTokensOf(call) ?? 0) - BASE_TOKENS}`);
  for (const call of calls.toSorted((a, b) => Number(hasRun(b)) - Number(hasRun(a)))) {
    const input = inputTokensOf(call) ?? 0;
    const name = `The call of ${input} tokens by ${call.sessionId}`;
    if (told.has(input)) {
      served += input + OUTPUT_TOKENS;
    } else if (mayBeCutOff(evidence, calledAt[input] ?? 0)) {
      const index = estimates.findIndex(({ sessionId }) => sessionId === call.sessionId);
      const [estimate] = index < 0 ? [] : estimates.splice(index, 1);
      const error = estimate ? Math.abs(countTokens(estimate.tokens) / (input + OUTPUT_TOKENS) - 1) : 0;
      if (!estimate && hasRun(call)) faults.push(`${name} was cut off in its tool, and has no estimate.`);
      if (error > ESTIMATE_TOLERANCE)
        faults.push(`${name} has an estimate that is ${Math.round(100 * error)}% off.`);
    } else faults.push(`${name} is in no event.`);
  }
  const booked = cost.rows.reduce((sum, { tokens }) => sum + (tokens ?? 0), 0);

  return [
    ...faults,
    ...estimates.map(({ sessionId }) => `${sessionId} has an estimate for a call that no crash has met.`),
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
