import { formatCost, shortCommit, UNKNOWN } from '../protocol/format.js';
import { type Event, type Run, doneLabelOf } from '../protocol/records/index.js';
import { COMMON_NARRATION } from './narration.js';
import type { Scene } from './scenes/index.js';

/** All that the tour prints. */
export class Narrator {
  constructor(private readonly print: (text: string) => void) {}

  introduce(folder: string): void {
    this.paragraph(
      'This is a tour of Hal-o-swarm. The model is scripted: it needs no API key, and its prices are made up.',
      'The supervisor, the agent, Temporal, opencode and git are real, and each timed line is a logged event.',
      'Six projects depend on each other, on two nodes. The four in the middle run side by side, and are told in turn.',
      `Starting them in ${folder}, which is removed at the end.`,
    );
  }

  showDashboard(link: string): void {
    this.paragraph('', 'To watch it in the dashboard, open this link, which signs in once:', `  ${link}`);
  }

  /** Announces a scene, and gives the function that tells its events. */
  open({ title, project, goal, verify, narration }: Scene, node: string): (event: Event) => void {
    this.paragraph('', title, `  Project ${project}, on the node ${node}. Goal: ${goal} Verify: ${verify}`);
    const counts = new Map<string, number>();

    return ({ type, at, data }) => {
      const ordinal = (counts.get(type) ?? 0) + 1;
      counts.set(type, ordinal);

      const lines = [...narration, ...COMMON_NARRATION].filter((line) => line.type === type);
      const text = lines.map((line) => line.tell(data, ordinal)).find(Boolean);
      if (text) this.print(`  ${new Date(at).toLocaleTimeString('sv')}  ${text}`);
    };
  }

  conclude(runs: Run[]): void {
    this.paragraph('', 'The result', ...runs.flatMap(resultLines));
  }

  /** Each command is on a line of its own, to be copied whole. */
  invite(halctl: string, runs: Run[]): void {
    this.paragraph(
      '',
      'The demo stays up until Ctrl-C. Open a link above, or look around from another terminal:',
      `  ${halctl} dashboard`,
      `  ${halctl} deps`,
      `  ${halctl} runs`,
      ...runs.slice(0, 1).map(({ project }) => `  ${halctl} logs ${project}`),
    );
  }

  close(): void {
    this.paragraph('', 'Stopping the demo, and removing its folder.');
  }

  private paragraph(...lines: string[]): void {
    this.print(lines.join('\n'));
  }
}

function resultLines(run: Run): string[] {
  const { project, state, detail, commit, temporalUrl } = run;
  const outcome =
    state === 'done'
      ? `done, ${doneLabelOf(run)} at commit ${shortCommit(commit)}, for ${formatCost(run)}`
      : `not done, but ${state}`;
  return [
    `  ${project}: ${outcome}${detail ? `. ${detail}` : ''}`,
    `    Temporal UI: ${temporalUrl ?? UNKNOWN}`,
  ];
}
