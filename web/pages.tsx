import { lazy, type ReactNode, Suspense } from 'react';
import { Link, Redirect, Route, Switch, useLocation } from 'wouter';
import { EnvironmentsPage } from './environments/page.js';
import { Boundary } from './frame/boundary.js';
import { MemoryPage } from './memory/page.js';
import { OverviewPage } from './overview/page.js';
import { Empty, Loading, Page } from './parts/layout.js';
import { RolesPage } from './roles/page.js';
import { RunsPage } from './runs/list-page.js';
import { RunPage } from './runs/run/page.js';
import { StartPage } from './runs/start-page.js';

// The libraries for charts and layout are most of the code, and the overview needs neither.
const CostPage = lazy(async () => ({ default: (await import('./cost/page.js')).CostPage }));
const GraphsPage = lazy(async () => ({ default: (await import('./graphs/page.js')).GraphsPage }));

/** A new first part of a path also needs its entry in DASHBOARD_SECTIONS. */
export function Pages(): ReactNode {
  const [path] = useLocation();
  return (
    <Boundary path={path}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/" component={OverviewPage} />
          <Route path="/runs" component={RunsPage} />
          <Route path="/runs/:id/:tab?">{({ id, tab }) => <RunPage key={id} id={id} tab={tab} />}</Route>
          <Route path="/start" component={StartPage} />
          <Route path="/graphs/:plan?">{({ plan }) => <GraphsPage planId={plan} />}</Route>
          <Route path="/roles" component={RolesPage} />
          <Route path="/memory" component={MemoryPage} />
          <Route path="/cost" component={CostPage} />
          <Route path="/environments" component={EnvironmentsPage} />
          <Route path="/sign-in">
            <Redirect to="/" replace />
          </Route>
          <Route component={NoSuchPage} />
        </Switch>
      </Suspense>
    </Boundary>
  );
}

function NoSuchPage(): ReactNode {
  return (
    <Page title="No such page">
      <Empty>
        Nothing is at this address. Go to the <Link href="/">overview</Link>.
      </Empty>
    </Page>
  );
}
