import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { startCommand } from '../../protocol/commands/index.js';
import { PAGES } from '../../protocol/http/dashboard.js';
import { useMay } from '../api/actor.js';
import { useAddress } from '../parts/address.js';
import { Empty, Page } from '../parts/layout.js';
import { StartForm } from './start-form.js';

export function StartPage(): ReactNode {
  const { project } = useAddress().query;
  const [, navigate] = useLocation();
  return (
    <Page title="Start a run">
      <div className="panel narrow">
        {useMay(startCommand) ? (
          <StartForm project={project} onStarted={({ id }) => navigate(PAGES.run(id))} />
        ) : (
          <Empty>It takes an operator to start a run. Ask an admin for such a token.</Empty>
        )}
      </div>
    </Page>
  );
}
