import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { readTextIfPresent } from '../../platform/files.js';

/** To a server on loopback, through the gateway of the supervisor with this data folder if that has one. */
export function connectToTemporal(port: number, dataFolder?: string) {
  const address = `127.0.0.1:${port}`;
  const password = dataFolder && readTextIfPresent(join(dataFolder, 'temporal/password'));
  const tunnel = {
    'grpc.http_connect_target': `dns:${address}`,
    'grpc.http_connect_creds': `test:${password}`,
  };
  return Connection.connect({ address, channelArgs: password ? tunnel : {} });
}
