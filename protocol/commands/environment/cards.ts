import type { Card, Cell, Table } from '../../cards.js';
import type { Answers, DriftItem, Provisioned } from '../../environment/operations.js';
import { NO_COMMAND, describeFix, type EnvCheck, type Fix } from '../../environment/report.js';
import { formatAge } from '../../format.js';

const TONES = {
  ready: 'good',
  pass: 'good',
  degraded: 'attention',
  warn: 'attention',
  missing: 'bad',
  fail: 'bad',
} as const;

const STANDINGS = {
  ready: 'ready',
  degraded: 'degraded; `env check` says why',
  missing: 'not ready; `env check` says why',
};

const NO_PROJECTS = 'There is no project to look at.';

function toned(status: keyof typeof TONES): Cell {
  return { text: status, tone: TONES[status] };
}

export function placeOf({ project, node }: { project: string; node: string }): string {
  return `${project} on ${node}`;
}

export function failureNotes({ failures }: Answers<unknown>): Cell[] {
  return failures.map((failure) => ({ text: `${placeOf(failure)}: ${failure.error.message}`, tone: 'bad' }));
}

export function statusCard(checks: EnvCheck[], now: Date): Card {
  if (checks.length === 0) return { notes: ['No environment has been checked yet.'] };
  const rows = checks.map(({ node, project, status, at, checks: items }) => [
    node,
    project,
    toned(status),
    formatAge(at, now),
    items.flatMap((item) => (item.status === 'pass' ? [] : `${item.name}: ${item.actual}`)).join('; '),
  ]);
  const titles = ['Node', 'Project', 'Status', 'Checked'].map((title) => ({ title }));
  return { tables: [{ columns: [...titles, { title: 'Problems', fit: 'wide' }], rows }] };
}

export function checksCard(answers: Answers<EnvCheck>): Card {
  const tables = answers.items.map((check): Table => ({
    title: `${placeOf(check)}: ${check.status}`,
    columns: [
      { title: 'Category', fit: 'optional' },
      { title: 'Name' },
      { title: 'Status' },
      { title: 'Expected', fit: 'wide' },
      { title: 'Actual', fit: 'wide' },
    ],
    rows: check.checks.map(({ category, name, status, expected, actual }) => [
      category,
      name,
      toned(status),
      expected,
      actual,
    ]),
  }));
  return { notes: tables.length > 0 ? failureNotes(answers) : [NO_PROJECTS], tables };
}

export function driftCard(items: DriftItem[]): Card {
  if (items.length === 0) return { notes: ['No drift.'] };
  const titles = ['Node', 'Project', 'File', 'Drift'].map((title) => ({ title }));
  const rows = items.map(({ node, project, file, type, detail }) => [node, project, file, type, detail]);
  return { tables: [{ columns: [...titles, { title: 'Detail', fit: 'wide' }], rows }] };
}

/** In fields and not in a table, which would cut the commands. With `only`, it tells of that file alone. */
export function provisionCard(answers: Answers<Provisioned>, dryRun: boolean, only?: string): Card {
  const fields = answers.items.flatMap((item) => {
    const lines = [...fixLines(item, dryRun, only), ...(only === undefined ? needLines(item) : [])];
    return [
      { label: placeOf(item), value: { text: STANDINGS[item.status], tone: TONES[item.status] } },
      ...(lines.length > 0 ? lines : ['Nothing to change.']).map((value) => ({ label: '', value })),
    ];
  });
  return { notes: fields.length > 0 ? failureNotes(answers) : [NO_PROJECTS], fields };
}

function fixLines({ applied, fixes }: Provisioned, dryRun: boolean, only: string | undefined): Cell[] {
  const isLeft = ({ file, action }: Fix): boolean =>
    action === 'replace' &&
    file === (only ?? file) &&
    !applied.some((fix) => fix.file === file && fix.action === action);
  return [
    ...applied.map((fix) => `${dryRun ? 'Would' : 'Did'} ${describeFix(fix)}`),
    ...fixes.filter(isLeft).map(({ file }): Cell => ({
      text: `A person has edited ${file}. --force replaces it, and keeps a copy.`,
      tone: 'attention',
    })),
  ];
}

function needLines({ needs }: Provisioned): Cell[] {
  return needs.flatMap(({ reason, command, obstacle }): Cell[] => [
    { text: `Needs an admin. ${reason}. ${obstacle ?? ''}`.trim(), tone: 'attention' },
    `  ${command ?? NO_COMMAND}`,
  ]);
}
