import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { writeRecord } from '../platform/files.js';
import { freePort } from '../platform/ports.js';
import { HalError } from '../protocol/errors.js';
import { demoEnvironment, lendTemporalCli } from './environment.js';
import type { Scene } from './scenes/index.js';
import type { StackPlan } from './stack.js';

/** Three seconds, where the default is five minutes. */
const IDLE_THRESHOLD_MINUTES = 0.05;

const FIRST_COMMIT = [
  ['init', '--quiet', '--initial-branch=main'],
  ['add', '--all'],
  ['commit', '--quiet', '--message', 'Add the tests'],
];

/** The temporary folder that holds all that the demo writes. */
export class Sandbox {
  readonly root: string = realpathSync(mkdtempSync(join(tmpdir(), 'hal-demo-')));
  readonly halHome: string = join(this.root, 'hal');

  directoryOf({ project }: Scene): string {
    return join(this.root, 'projects', project);
  }

  async prepare(scenes: Scene[], modelUrl: string): Promise<StackPlan> {
    const env = demoEnvironment({ root: this.root, halHome: this.halHome, modelUrl });
    lendTemporalCli(this.halHome);
    for (const scene of scenes) await makeRepository(this.directoryOf(scene), scene.files, env);
    this.writeManifest(scenes);

    const token = randomUUID();
    const configFile = join(this.root, 'supervisor.config.json');
    writeRecord(configFile, {
      // The usual ports are left to the user's own `halctl up`, even one that starts later.
      server: { port: await freePort(), auth_token: token },
      temporal: { port: await freePort(), ui_port: await freePort() },
      auto_intervention: { resume_on_idle: { idle_threshold_minutes: IDLE_THRESHOLD_MINUTES } },
    });
    return { directories: scenes.map((scene) => this.directoryOf(scene)), configFile, token, env };
  }

  /** Beside the config, where the supervisor looks for it. */
  private writeManifest(scenes: Scene[]): void {
    const toolFolder = join(this.root, 'tools');
    mkdirSync(toolFolder);
    const entries = scenes.flatMap(({ project, manifest }) =>
      manifest ? [[project, manifest(toolFolder)]] : [],
    );
    writeRecord(join(this.root, 'env-manifest.json'), {
      version: '1.0',
      projects: Object.fromEntries(entries),
    });
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function makeRepository(
  directory: string,
  files: Scene['files'],
  env: NodeJS.ProcessEnv,
): Promise<void> {
  mkdirSync(directory, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);

  for (const args of FIRST_COMMIT) {
    const result = await execa('git', args, { cwd: directory, env, extendEnv: false, reject: false });
    if (result.failed) {
      const cause = result.stderr || result.originalMessage;
      throw new HalError(
        'demo_failed',
        `git cannot make a repository: ${cause}`,
        'Put git 2.31 or later on PATH.',
      );
    }
  }
}
