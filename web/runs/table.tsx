import type { ReactNode } from 'react';
import { formatCost } from '../../protocol/format.js';
import { inTreeOrder } from '../../protocol/records/run-tree.js';
import type { Event, Run } from '../../protocol/records/index.js';
import { oneLine } from '../../protocol/text.js';
import { Empty } from '../parts/layout.js';
import { RunBadge, RunLink } from '../parts/marks.js';
import { type Column, Table } from '../parts/table.js';
import { Age } from '../parts/text.js';

export function concernsRuns({ type }: Event): boolean {
  return type.startsWith('run.');
}

const COLUMNS: Column<Run & { depth: number }>[] = [
  {
    title: 'Run',
    cell: (run) => (
      <span style={{ paddingInlineStart: `${Math.max(0, run.depth - 1)}em` }}>
        {run.depth > 0 && (
          <span className="muted">
            <span aria-hidden>└ </span>
            <span className="unseen">For run {run.parentId}: </span>
          </span>
        )}
        <RunLink run={run} />
      </span>
    ),
  },
  { title: 'State', cell: (run) => <RunBadge run={run} /> },
  {
    title: 'Goal',
    fit: 'wide',
    cell: ({ role, goal }) => (
      <span className="task">
        {role && <strong>{role}: </strong>}
        {oneLine(goal ?? '', 200)}
      </span>
    ),
  },
  { title: 'Node', fit: 'optional', cell: ({ node }) => node },
  { title: 'Cost', fit: 'figure', cell: formatCost },
  { title: 'Started', fit: 'figure', cell: ({ createdAt }) => <Age of={createdAt} /> },
];

export function RunsTable({ runs }: { runs: Run[] }): ReactNode {
  const rows = inTreeOrder(runs).map(({ run, depth }) => ({ ...run, depth }));
  if (runs.length > 0) return <Table columns={COLUMNS} rows={rows} keyOf={({ id }) => id} />;
  return (
    <Empty>
      No runs yet. An operator starts one from this page, or with <code>halctl start</code>.
    </Empty>
  );
}
