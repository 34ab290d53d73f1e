import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { runsCommand } from '../../protocol/commands/index.js';
import { useAnswer } from '../api/queries.js';
import { Answer, Page, Panel } from '../parts/layout.js';
import { StartLink } from '../runs/controls.js';
import { concernsRuns, RunsTable } from '../runs/table.js';
import { Figures } from './figures.js';
import { NeedsPerson } from './needs-person.js';
import { Nodes } from './nodes.js';

export function OverviewPage(): ReactNode {
  const recent = useAnswer(runsCommand, { limit: 6 }, { concerns: concernsRuns });
  return (
    <Page title="Overview" actions={<StartLink />}>
      <NeedsPerson />
      <Figures />
      <Nodes />
      <Panel title="Latest runs" actions={<Link href="/runs">All runs</Link>}>
        <Answer of={recent}>{({ items }) => <RunsTable runs={items} />}</Answer>
      </Panel>
    </Page>
  );
}
