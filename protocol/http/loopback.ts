/** Takes a host's name or an IP address, with or without brackets. */
export function isLoopback(host: string): boolean {
  return /^((.+\.)?localhost|(::ffff:)?127(\.\d+){3}|\[?::1\]?)$/i.test(host);
}

/** What a server listens on in order to take every interface. As a destination, it is the caller's own machine. */
export function isAnyAddress(host: string): boolean {
  return /^(0\.0\.0\.0|\[?::\]?)$/.test(host);
}
