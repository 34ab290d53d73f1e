import type { ReactNode } from 'react';
import { statusCommand } from '../../../protocol/commands/index.js';
import { isFinal, type Run } from '../../../protocol/records/index.js';
import { useAnswer } from '../../api/queries.js';
import { Panel } from '../../parts/layout.js';
import { concernsRuns, RunsTable } from '../table.js';

/** The run with all that it has delegated, if it has. */
export function Delegations({ run: { id, project, state } }: { run: Run }): ReactNode {
  const runs = useAnswer(
    statusCommand,
    { target: id },
    {
      concerns: (event) => concernsRuns(event) && event.project === project,
      pollMs: !isFinal(state) && 5000,
    },
  ).data?.runs;
  if (!runs || runs.length < 2) return null;
  return (
    <Panel title="Delegations">
      <RunsTable runs={runs} />
    </Panel>
  );
}
