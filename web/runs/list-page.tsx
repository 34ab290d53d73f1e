import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { runsCommand } from '../../protocol/commands/index.js';
import { useAnswer } from '../api/queries.js';
import { Pager, useAddress } from '../parts/address.js';
import { Answer, Page, Panel } from '../parts/layout.js';
import { StartLink } from './controls.js';
import { useProjects } from './projects.js';
import { concernsRuns, RunsTable } from './table.js';

export function RunsPage(): ReactNode {
  const {
    query: { project, after },
    linkTo,
  } = useAddress();
  const [, navigate] = useLocation();
  const runs = useAnswer(runsCommand, { project, after, limit: 50 }, { concerns: concernsRuns });
  const names = useProjects().data?.items.map(({ name }) => name) ?? [];

  const filter = (
    <select
      aria-label="Project"
      value={project ?? ''}
      onChange={({ target }) => navigate(linkTo({ project: target.value, after: undefined }))}
    >
      <option value="">Every project</option>
      {[...new Set([...names, ...(project ? [project] : [])])].map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
  return (
    <Page title="Runs" actions={<StartLink project={project} />}>
      <Panel title="Newest first" actions={filter}>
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
