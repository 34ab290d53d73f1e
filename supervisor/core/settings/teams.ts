import { placeOf, type TeamConfig } from '../../../protocol/config/teams.js';
import { type Actor, HAL, type Team } from '../access/actor.js';
import { maySee } from '../access/visibility.js';
import type { Settings } from './settings.js';

export type ConfiguredTeam = Team & TeamConfig;

/** Which team owns what. */
export class Teams {
  readonly all: () => ConfiguredTeam[];

  constructor(private readonly settings: Settings) {
    this.all = settings.derive(({ teams }) =>
      Object.entries(teams).map(([name, team]) => ({ ...team, name })),
    );
  }

  named(name: string): ConfiguredTeam | undefined {
    return this.all().find((team) => team.name === name);
  }

  ofProject(project: string | null): ConfiguredTeam | undefined {
    return project === null ? undefined : this.all().find((team) => maySee({ team }, project));
  }

  /** The names of the teams that own any of these. */
  namesOf(projects: string[]): string[] {
    return [...new Set(projects.flatMap((project) => this.ofProject(project)?.name ?? []))];
  }

  /** A channel is a team's under each of its names. */
  ofTarget(target: string): ConfiguredTeam | undefined {
    const { channels } = this.settings.config;
    return this.all().find((team) =>
      team.channels.some((own) => placeOf(own, channels) === placeOf(target, channels)),
    );
  }

  /** Stands for whoever reads what Hal sends to a channel. */
  readerOf(target: string): Actor {
    return { ...HAL, team: this.ofTarget(target) ?? null };
  }

  /** The fleet's own channels first, and then each team's. */
  divide(targets: string[]): string[][] {
    return [undefined, ...this.all()].map((team) =>
      targets.filter((target) => this.ofTarget(target) === team),
    );
  }
}
