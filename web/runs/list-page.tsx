import type { ReactNode } from 'react';
import { runsCommand } from '../../protocol/commands/index.js';
import { useAnswer } from '../api/queries.js';
import { Pager, useAddress } from '../parts/address.js';
import { Answer, Page, Panel } from '../parts/layout.js';
import { StartLink } from './controls.js';
import { ProjectChoice } from '../parts/project-choice.js';
import { concernsRuns, RunsTable } from './table.js';

export function RunsPage(): ReactNode {
  const { project, after } = useAddress().query;
  const runs = useAnswer(runsCommand, { project, after, limit: 50 }, { concerns: concernsRuns });

  return (
    <Page title="Runs" actions={<StartLink project={project} />}>
      <Panel title="Newest first" actions={<ProjectChoice />}>
        <Answer of={runs}>
          {({ items, next }) => (
            <>
              <RunsTable runs={items} />
              <Pager next={next} />
            </>
          )}
        </Answer>
      </Panel>
    </Page>
  );
}
