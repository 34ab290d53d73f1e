import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { findBubblewrap } from '../../../platform/bubblewrap.js';
import { readTextIfPresent, writeAtomically } from '../../../platform/files.js';
import type { Logger } from '../../../platform/log.js';
import { packageFile } from '../../../platform/paths.js';
import { LOOPBACK } from '../../../platform/ports.js';
import type { Launch } from '../../../platform/server-process.js';
import { HalError } from '../../../protocol/errors.js';

const FLAGS = ['--unshare-user', '--unshare-net', '--dev-bind', '/', '/'];

/** Keeps the embedded server from the sandboxed runs of its machine, which can reach every port on loopback. */
export class TemporalGateway {
  private constructor(
    private readonly bubblewrap: string,
    private readonly password: string,
  ) {}

  /** Undefined on a machine that has no namespaces for it. */
  static async open(folder: string, log: Logger): Promise<TemporalGateway | undefined> {
    if (process.platform !== 'linux') return undefined;
    const bubblewrap = await findBubblewrap((message) => log.info({ progress: true }, message), FLAGS).catch(
      (error: unknown) =>
        log.warn(
          `The embedded Temporal is open to every process on this machine. ${HalError.from(error).explanation}`,
        ),
    );
    if (!bubblewrap) return undefined;

    const file = join(folder, 'password');
    const stored = readTextIfPresent(file)?.trim();
    const password = stored || randomBytes(24).toString('hex');
    if (!stored) writeAtomically(file, password);
    return new TemporalGateway(bubblewrap, password);
  }

  proxyAt(port: number): URL {
    return new URL(`http://hal:${encodeURIComponent(this.password)}@${LOOPBACK}:${port}`);
  }

  enclose<Details extends { port: number; uiPort: number }>(launch: Launch<Details>): Launch<Details> {
    const ports = [launch.details.port, launch.details.uiPort];
    const gateway = [process.execPath, packageFile('dist/hal-temporal-gateway.js'), ...ports.map(String)];
    return {
      ...launch,
      command: this.bubblewrap,
      args: [...FLAGS, ...gateway, launch.command, ...launch.args],
      env: { ...launch.env, HAL_TEMPORAL_PASSWORD: this.password },
      ports,
    };
  }
}
