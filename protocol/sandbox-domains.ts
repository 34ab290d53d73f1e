/** `*.example.com` stands for all names below that one, and not for itself. */
export function isListedDomain(domains: string[], hostname: string): boolean {
  const name = hostname.toLowerCase().replace(/\.$/, '');
  return domains
    .map((domain) => domain.toLowerCase())
    .some((domain) => (domain.startsWith('*.') ? name.endsWith(domain.slice(1)) : name === domain));
}
