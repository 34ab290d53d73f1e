import type { Event } from '../records/index.js';

/** Under API_PREFIX. A POST trades a token, or a link's code, for a cookie. A DELETE ends that sign-in. */
export const SIGN_IN_PATH = '/sign-in';

/** The first segment of each dashboard path. The supervisor serves the dashboard's HTML for all of them. */
export const DASHBOARD_SECTIONS = [
  '',
  'runs',
  'start',
  'graphs',
  'cost',
  'environments',
  'roles',
  'memory',
  'sign-in',
];

/** Names go in the query, where any character is safe. Empty values are left out. */
export function withQuery(path: string, query: Record<string, string | null | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value ? [[name, value]] : [],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** Links in chat messages and cards use these paths, so they must stay stable. */
export const PAGES = {
  overview: '/',
  cost: '/cost',
  roles: '/roles',
  memory: (project?: string): string => withQuery('/memory', { project }),
  approval: (id: string): string => withQuery('/', { approval: id }),
  node: (name: string): string => withQuery('/', { search: name }),
  run: (id: string): string => `/runs/${id}`,
  plan: (id: string): string => `/graphs/${id}`,
  environment: (node: string, project: string): string => withQuery('/environments', { node, project }),
  /** Browsers never send the fragment, so the code cannot end up in a proxy's log. */
  signIn: (code: string): string => `/sign-in#${code}`,
};

/** The dashboard page that a notification about an event links to. */
export function pageForEvent({ type, node, project, runId, data }: Event): string {
  if (typeof data.approvalId === 'string') return PAGES.approval(data.approvalId);
  if (runId !== null) return PAGES.run(runId);
  if (typeof data.planId === 'string') return PAGES.plan(data.planId);
  if (/^(budget|cost)\./.test(type)) return PAGES.cost;
  if (node === null) return PAGES.overview;
  return project !== null && /^(env|agent-md)\./.test(type)
    ? PAGES.environment(node, project)
    : PAGES.node(node);
}
