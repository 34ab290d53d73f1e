import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { writeRecord } from '../platform/files.js';
import { freePort } from '../platform/ports.js';
import { HalError } from '../protocol/errors.js';
import { demoEnvironment, lendTemporalCli } from './environment.js';
import { offlineEnv } from './model/index.js';
import type { Scene } from './scenes/index.js';
import type { NodePlan } from './second-node.js';
import type { StackPlan } from './stack.js';

/** Three seconds, where the default is five minutes. */
const IDLE_THRESHOLD_MINUTES = 0.05;

/** The temporary folder that holds all that the demo writes. */
export class Sandbox {
  readonly root: string = realpathSync(mkdtempSync(join(tmpdir(), 'hal-demo-')));
  readonly halHome: string = join(this.root, 'hal');

  directoryOf({ node, project }: Scene): string {
    return join(this.root, node, project);
  }

  async prepare(scenes: Scene[], modelUrl: string): Promise<{ stack: StackPlan; secondNode: NodePlan }> {
    const env = demoEnvironment({ root: this.root, halHome: this.halHome, modelUrl });
    lendTemporalCli(this.halHome);
    for (const scene of scenes) await this.makeRepository(scene, env);
    this.writeManifest(scenes);

    const token = randomUUID();
    const configFile = await this.writeConfig(scenes, token);
    const projectsOf = (node: Scene['node']): NodePlan['projects'] =>
      scenes
        .filter((scene) => scene.node === node)
        .map((scene) => ({ name: scene.project, directory: this.directoryOf(scene) }));

    return {
      stack: { directories: projectsOf('first').map(({ directory }) => directory), configFile, token, env },
      secondNode: {
        name: 'second-node',
        dataFolder: join(this.halHome, 'second-agent'),
        projects: projectsOf('second'),
        env: { ...env, ...offlineEnv({ home: join(this.root, 'second-home'), modelUrl }), HAL_TOKEN: token },
      },
    };
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  private remoteOf({ project }: Scene): string {
    return join(this.root, 'remotes', `${project}.git`);
  }

  private async writeConfig(scenes: Scene[], token: string): Promise<string> {
    const file = join(this.root, 'supervisor.config.json');
    writeRecord(file, {
      // The usual ports are left to the user's own `halctl up`, even one that starts later.
      server: { port: await freePort(), auth_token: token },
      temporal: { port: await freePort(), ui_port: await freePort() },
      auto_intervention: { resume_on_idle: { idle_threshold_minutes: IDLE_THRESHOLD_MINUTES } },
      projects: byProject(scenes, ({ goal, verify, model }) => ({ goal, verify, model })),
      dependencies: byProject(scenes, ({ dependsOn }) => ({ depends_on: dependsOn })),
    });
    return file;
  }

  /** Beside the config, where the supervisor looks for it. */
  private writeManifest(scenes: Scene[]): void {
    const toolFolder = join(this.root, 'tools');
    mkdirSync(toolFolder);
    writeRecord(join(this.root, 'env-manifest.json'), {
      version: '1.0',
      projects: byProject(scenes, (scene) => ({
        git: { remote: this.remoteOf(scene) },
        ...scene.manifest?.(toolFolder),
      })),
    });
  }

  private async makeRepository(scene: Scene, env: NodeJS.ProcessEnv): Promise<void> {
    const [cwd, remote] = [this.directoryOf(scene), this.remoteOf(scene)];
    mkdirSync(cwd, { recursive: true });
    for (const [name, text] of Object.entries(scene.files)) writeFileSync(join(cwd, name), text);

    for (const args of [
      ['init', '--quiet', '--initial-branch=main'],
      ['add', '--all'],
      ['commit', '--quiet', '--message', 'Add the tests'],
      ['clone', '--quiet', '--bare', '.', remote],
      ['remote', 'add', 'origin', remote],
    ]) {
      const result = await execa('git', args, { cwd, env, extendEnv: false, reject: false });
      if (!result.failed) continue;
      const cause = result.stderr || result.originalMessage;
      throw new HalError(
        'demo_failed',
        `git cannot make a repository: ${cause}`,
        'Put git 2.34 or later on PATH.',
      );
    }
  }
}

function byProject(scenes: Scene[], valueOf: (scene: Scene) => object): Record<string, object> {
  return Object.fromEntries(scenes.map((scene) => [scene.project, valueOf(scene)]));
}
