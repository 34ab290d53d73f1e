import type { ReactNode } from 'react';
import { Page } from '../parts/layout.js';
import { StartLink } from '../runs/controls.js';
import { Dependencies } from './dependencies.js';
import { PlanPage, Plans } from './plans.js';

export function GraphsPage({ planId }: { planId: string | undefined }): ReactNode {
  if (planId !== undefined) return <PlanPage id={planId} />;
  return (
    <Page title="Graphs" actions={<StartLink />}>
      <Dependencies />
      <Plans />
    </Page>
  );
}
