/** A time zone in which it is about noon, so that no day ends during a test. */
export function middayZone() {
  const hoursPastNoon = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursPastNoon < 0 ? '' : '+'}${hoursPastNoon}`;
}
