import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { writeAtomically, writeRecord } from '../../../../platform/files.js';
import { offerOf, TOOLS } from '../../../../protocol/tools.js';
import { AnchorFolder } from '../../anchor-folder.js';
import type { SessionAddress } from '../../port.js';
import type { AcpSettings } from '../settings.js';
import type { BridgeOptions, BridgeTask } from './options.js';

export { MCP_SERVER } from './options.js';

/** main.ts, as the build has bundled it. */
declare const ACP_BRIDGE_GZIP: string;

export type BridgeCommand = (task: BridgeTask) => [string, ...string[]];

/** Writes the bridge program (main.ts) to the data folder, and an options file for each session. */
export class Bridge {
  private readonly program: string;

  constructor(private readonly settings: AcpSettings) {
    this.program = join(settings.folder, 'bridge.mjs');
  }

  install(): void {
    writeAtomically(this.program, gunzipSync(Buffer.from(ACP_BRIDGE_GZIP, 'base64')));
  }

  prepare({ id, directory }: SessionAddress, withheld: string[]): BridgeCommand {
    const { name, folder, endpointFile } = this.settings;
    writeRecord(this.optionsFileOf(id), {
      harness: name,
      endpointFile,
      anchorFolder: new AnchorFolder(folder).path,
      tools: TOOLS.filter((tool) => !withheld.includes(tool.name)).map(offerOf),
      sessionId: id,
      directory,
    } satisfies BridgeOptions);
    return (task) => [process.execPath, this.program, task, this.optionsFileOf(id)];
  }

  forget(sessionId: string): void {
    rmSync(this.optionsFileOf(sessionId), { force: true });
  }

  private optionsFileOf(sessionId: string): string {
    return join(this.settings.folder, 'bridges', `${sessionId}.json`);
  }
}
