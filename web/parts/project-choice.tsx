import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { useAddress } from './address.js';
import { Options } from './form.js';
import { useProjects } from './projects.js';

/** Sets `project` in the address. `none` names the choice of no project. */
export function ProjectChoice({ none = 'Every project' }: { none?: string }): ReactNode {
  const { query, linkTo } = useAddress();
  const { project } = query;
  const [, navigate] = useLocation();
  const names = useProjects().data?.items.map(({ name }) => name) ?? [];

  return (
    <select
      aria-label="Project"
      value={project ?? ''}
      onChange={({ target }) => navigate(linkTo({ project: target.value, after: undefined }))}
    >
      <option value="">{none}</option>
      <Options names={[...new Set([...names, ...(project ? [project] : [])])]} />
    </select>
  );
}
