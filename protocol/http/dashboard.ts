import type { Event } from '../records.js';

/** Under API_PREFIX. A POST trades a token, or a link's code, for a cookie. A DELETE ends that sign-in. */
export const SIGN_IN_PATH = '/sign-in';

/** The first part of each of the dashboard's paths. The supervisor answers all that begin so with its page. */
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

/** Names go in the query, where no character of theirs has a meaning. */
export function withQuery(path: string, query: Record<string, string | null | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value ? [[name, value]] : [],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** Paths that links from outside rely on. */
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
  /** A browser sends the fragment to no server, so the code is in no proxy's log. */
  signIn: (code: string): string => `/sign-in#${code}`,
};

/** Where a person who is told of an event can see more, and act. */
export function pageAbout({ type, node, project, runId, data }: Event): string {
  if (typeof data.approvalId === 'string') return PAGES.approval(data.approvalId);
  if (runId !== null) return PAGES.run(runId);
  if (typeof data.planId === 'string') return PAGES.plan(data.planId);
  if (/^(budget|cost)\./.test(type)) return PAGES.cost;
  if (node === null) return PAGES.overview;
  return project !== null && /^(env|agent-md)\./.test(type)
    ? PAGES.environment(node, project)
    : PAGES.node(node);
}
