import { hostname, userInfo } from 'node:os';

/** Empty in a container that runs as a user id with no name. */
export function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    return '';
  }
}

/** Who does what no person is named for. */
export function thisProcess(): string {
  return `${loginName() || 'sentinel'}@${hostname()}`;
}
