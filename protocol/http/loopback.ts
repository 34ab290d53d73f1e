/** Takes a host's name or an IP address, with or without brackets. */
export function isLoopback(host: string): boolean {
  return /^((.+\.)?localhost|(::ffff:)?127(\.\d+){3}|\[?::1\]?)$/i.test(host);
}

/** Whether this is the wildcard address, which listens on every interface and cannot be given to a remote client. */
export function isWildcardAddress(host: string): boolean {
  return /^(0\.0\.0\.0|\[?::\]?)$/.test(host);
}
