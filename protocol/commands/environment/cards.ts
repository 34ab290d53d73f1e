import type { Card, Cell, Table } from '../../cards.js';
import type { SiteResults, DriftItem, Provisioned } from '../../environment/operations.js';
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

const STATUS_TEXTS = {
  ready: 'ready',
  degraded: 'degraded; `env check` says why',
  missing: 'not ready; `env check` says why',
};

const NO_PROJECTS = 'There is no project to look at.';

function statusCell(status: keyof typeof TONES): Cell {
  return { text: status, tone: TONES[status] };
}

export function siteLabel({ project, node }: { project: string; node: string }): string {
  return `${project} on ${node}`;
}

export function failureNotes({ failures }: SiteResults<unknown>): Cell[] {
  return failures.map((site) => ({ text: `${siteLabel(site)}: ${site.error.message}`, tone: 'bad' }));
}

export function statusCard(checks: EnvCheck[], now: Date): Card {
  if (checks.length === 0) return { notes: ['No environment has been checked yet.'] };
  const rows = checks.map(({ node, project, status, at, checks: items }) => [
    node,
    project,
    statusCell(status),
    formatAge(at, now),
    items.flatMap((item) => (item.status === 'pass' ? [] : `${item.name}: ${item.actual}`)).join('; '),
  ]);
  const titles = ['Node', 'Project', 'Status', 'Checked'].map((title) => ({ title }));
  return { tables: [{ columns: [...titles, { title: 'Problems', fit: 'wide' }], rows }] };
}

export function checksCard(answers: SiteResults<EnvCheck>): Card {
  const tables = answers.items.map((check): Table => ({
    title: `${siteLabel(check)}: ${check.status}`,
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
      statusCell(status),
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

/** Uses fields, because a table would truncate the commands. `only` limits the card to one file. */
export function provisionCard(answers: SiteResults<Provisioned>, dryRun: boolean, only?: string): Card {
  const fields = answers.items.flatMap((item) => {
    const lines = [...fixLines(item, dryRun, only), ...(only === undefined ? needLines(item) : [])];
    return [
      { label: siteLabel(item), value: { text: STATUS_TEXTS[item.status], tone: TONES[item.status] } },
      ...(lines.length > 0 ? lines : ['Nothing to change.']).map((value) => ({ label: '', value })),
    ];
  });
  return { notes: fields.length > 0 ? failureNotes(answers) : [NO_PROJECTS], fields };
}

function fixLines({ applied, fixes }: Provisioned, dryRun: boolean, only: string | undefined): Cell[] {
  const isUnapplied = ({ file, action }: Fix): boolean =>
    action === 'replace' &&
    file === (only ?? file) &&
    !applied.some((fix) => fix.file === file && fix.action === action);
  return [
    ...applied.map((fix) => `${dryRun ? 'Would' : 'Did'} ${describeFix(fix)}`),
    ...fixes.filter(isUnapplied).map(({ file }): Cell => ({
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
