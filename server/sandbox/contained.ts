let contained = false;

/**
 * Whether the server runs in a container that is the sandbox, and leaves model requests to its client. Only the command
 * line can say so: no config file, thread or variable.
 */
export const isContained = () => contained;

export function declareContained(): void {
  contained = true;
}
