// A run's evidence as GitHub's Markdown.
import type { RootContent } from 'mdast';
import { gfmToMarkdown } from 'mdast-util-gfm';
import { toMarkdown } from 'mdast-util-to-markdown';
import prettyMilliseconds from 'pretty-ms';
import { formatCost, shortCommit } from '../../../protocol/format.js';
import { type Run, doneLabelOf } from '../../../protocol/records/index.js';
import { describeDiffSize, type Intervention } from '../../../protocol/records/work.js';
import type { JobOutcome, Evidence } from '../../../protocol/records/evidence.js';
import { oneLine, shorten } from '../../../protocol/text.js';
import { code, heading, list, paragraph, type Phrase, table, verbatim } from './markdown-nodes.js';

/** GitHub takes 65,536 characters for a pull request, so long lists show their ends. */
const MOST_ROWS = 30;
const MOST_REVIEWS = 10;

const INTERVENTIONS: Record<Intervention['kind'], string> = {
  resume: 'Resumed',
  handover: 'Handed over',
  failed_check: 'Failed a check',
};

function newest<Item>(
  items: Item[],
  draw: (shown: Item[]) => RootContent[],
  most: number = MOST_ROWS,
): RootContent[] {
  if (items.length === 0) return [];
  const cut = items.length > most ? [paragraph(`The last ${most} of ${items.length}:`)] : [];
  return [...cut, ...draw(items.slice(-most))];
}

function newestRows<Item>(items: Item[], titles: string[], rowOf: (item: Item) => Phrase[]): RootContent[] {
  return newest(items, (shown) => [table(titles, shown.map(rowOf))]);
}

function outcomeOf({ state, reason, verified }: Run): string {
  if (state === 'done') return `done, ${doneLabelOf({ verified, reason })}`;
  return reason === null ? state : `${state} (${reason})`;
}

function factsOf({ run, work }: Evidence): Phrase[][] {
  const { commit, branch, baseCommit, costUsd, createdAt, endedAt, role, model } = run;
  const took =
    endedAt && prettyMilliseconds(Date.parse(endedAt) - Date.parse(createdAt), { secondsDecimalDigits: 0 });
  const facts: [string, Phrase | null][] = [
    ['Outcome', outcomeOf(run)],
    ['Commit', commit && code(shortCommit(commit))],
    ['Branch', branch && code(shorten(branch, 200))],
    ['Began at', baseCommit && code(shortCommit(baseCommit))],
    ['Changes', work && describeDiffSize(work)],
    ['Role', role],
    ['Model', model && code(model)],
    ['Time', took],
    ['Cost', costUsd === null ? 'unknown' : `${formatCost(run)}, estimated, with the runs below it`],
  ];
  return facts.flatMap(([label, value]) => (value ? [[`${label}: `, value]] : []));
}

function commitsOf({ run, work }: Evidence): RootContent[] {
  if (!work)
    return run.sessionId === null
      ? []
      : [paragraph('Its commits and cautions are not known: it only reads, or its node could not be asked.')];
  if (work.commits.length === 0) return [paragraph('None.')];
  return newest(work.commits, (shown) => [
    list(shown.map(({ id, title }) => [code(shortCommit(id)), ` ${shorten(title, 200)}`])),
  ]);
}

function exitOf({ outcome, exitCode }: JobOutcome): string {
  return outcome === 'exited' ? String(exitCode) : (outcome ?? 'running').replace('_', ' ');
}

function interventionsOf({ interventions, messages, decisions }: Evidence): RootContent[] {
  const items = [
    ...interventions.map(({ kind, cause, count }) => `${INTERVENTIONS[kind]} (${cause}): ${count}`),
    ...messages.map(({ by, text }) => `${by} said: ${oneLine(text, 200)}`),
    ...decisions.map(
      ({ kind, subject, state, decidedBy }) =>
        `A ${kind} ${state === 'pending' ? 'is' : 'was'} ${state}${decidedBy === null ? '' : ` by ${decidedBy}`}: ${oneLine(subject, 200)}`,
    ),
  ];
  return items.length === 0
    ? [paragraph('None.')]
    : newest(items, (shown) => [list(shown.map((item) => [item]))]);
}

function sectionsOf(evidence: Evidence): Record<string, RootContent[]> {
  const { run, work, jobs, checks, reviews } = evidence;
  const said = run.result ?? run.summary;
  return {
    Goal: [
      run.goal === null
        ? paragraph('It went on with what its notes describe.')
        : verbatim(shorten(run.goal, 4000)),
    ],
    'What its session says': said ? [verbatim(shorten(said, 4000))] : [],
    Cautions: newest(
      [...new Set([...run.cautions, ...(work?.cautions ?? [])])],
      (shown) => [list(shown.map((caution) => [shorten(caution, 600)]))],
      Infinity,
    ),
    Commits: commitsOf(evidence),
    Gates: newestRows(run.gates, ['Gate', 'Level', 'Effect'], (gate) => [gate.gate, gate.level, gate.effect]),
    Commands: newestRows(jobs, ['Purpose', 'Command', 'Exit status'], (job) => [
      job.purpose,
      code(oneLine(job.command, 160)),
      exitOf(job),
    ]),
    Checks: newestRows(checks, ['Commit', 'Check', 'Result', 'Summary'], (outcome) => [
      code(shortCommit(outcome.commit)),
      outcome.check,
      outcome.passed ? 'passed' : 'failed',
      oneLine(outcome.summary, 200),
    ]),
    Reviews: newest(
      reviews,
      (shown) =>
        shown.flatMap(({ role, commit, verdict, findings }) => [
          paragraph(`${role} on `, code(shortCommit(commit)), `: ${verdict ?? 'no verdict'}`),
          ...(findings === null ? [] : [verbatim(shorten(findings, 1200))]),
        ]),
      MOST_REVIEWS,
    ),
    Interventions: interventionsOf(evidence),
  };
}

export function markdownOf(evidence: Evidence): string {
  const { id, project, detail } = evidence.run;
  const children = [
    heading(2, `Run ${id} on ${project}`),
    list(factsOf(evidence)),
    ...(detail === null ? [] : [paragraph(shorten(detail, 1000))]),
    ...Object.entries(sectionsOf(evidence)).flatMap(([title, content]) =>
      content.length > 0 ? [heading(3, title), ...content] : [],
    ),
  ];
  return toMarkdown(
    { type: 'root', children },
    { bullet: '-', extensions: [gfmToMarkdown({ tablePipeAlign: false })] },
  );
}
