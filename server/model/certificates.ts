const unknownIssuer = /^(?:UNABLE_TO_(?:GET_ISSUER_CERT|VERIFY_LEAF)|(?:DEPTH_ZERO_)?SELF_SIGNED_CERT)/;

let trustsSystem = false;

/**
 * Node knows only its own list of authorities, and a company's is in the system's. That is slow to read, so it waits for
 * a certificate that needs it. Nothing has been sent by then, which makes a second attempt safe.
 */
export async function withSystemCertificates<Result>(attempt: () => Promise<Result>): Promise<Result> {
  const trustedSystem = trustsSystem;
  try {
    return await attempt();
  } catch (error) {
    const { code = '' } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    if (trustedSystem || !unknownIssuer.test(code)) throw error;
    const tls = process.getBuiltinModule('node:tls');
    if (!trustsSystem) tls.setDefaultCACertificates([...tls.getCACertificates(), ...tls.getCACertificates('system')]);
    trustsSystem = true;
    return attempt();
  }
}
