import { halctlCommand } from '../../platform/halctl-command.js';
import { shellQuote } from '../../platform/shell.js';
import type { Card } from '../../protocol/cards.js';
import type { Project } from './projects.js';

interface StackInfo {
  url: string;
  dashboardUrl: string;
  temporalUrl: string | null;
  projects: Project[];
  logFile: string;
}

export function addressesCard({ url, dashboardUrl, temporalUrl, projects, logFile }: StackInfo): Card {
  return {
    title: 'Hal-o-swarm is up. Ctrl-C stops it.',
    fields: [
      { label: 'Dashboard', value: dashboardUrl },
      { label: 'Supervisor', value: url },
      ...(temporalUrl ? [{ label: 'Temporal UI', value: temporalUrl }] : []),
      ...projects.map(({ name, directory }) => ({ label: 'Project', value: `${name} (${directory})` })),
      { label: 'Log', value: logFile },
    ],
  };
}

/** Each command is on a line of its own, to be copied whole. */
export function nextSteps([project]: Project[], env: NodeJS.ProcessEnv): string {
  const halctl = halctlCommand(env);
  const work = project
    ? [['Start a run:', `${halctl} start ${shellQuote(project.name)} "Describe the work here" --wait`]]
    : [
        ['There are no projects yet. To add one, stop this and name a git repository:', `${halctl} up DIR`],
        ['Or see the demo, which needs no API key:', `${halctl} up --demo`],
      ];

  const steps = [
    ['Next, in another terminal:', `${halctl} status`],
    ...work,
    ["The dashboard's link signs in once. For another:", `${halctl} dashboard`],
    ['To type less:', `alias halctl=${shellQuote(halctl)}`],
  ];
  return steps.map(([purpose, command]) => `\n${purpose}\n  ${command}`).join('\n');
}
