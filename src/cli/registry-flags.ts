import { type Command, Option } from 'commander';
import { decodeText, readUserFile, StrakeError } from '../base/index.ts';
import { covers, type ImageRef, parseImageRef, type RegistryLogin, type SourceContext } from '../sources/index.ts';
import { commaList, duration, wholeNumber } from './flags.ts';
import { userSourceContext } from './input-options.ts';

export interface RegistryFlags {
  registryUsername?: string;
  registryPassword?: string;
  registryToken?: string;
  registryAnon?: boolean;
  registryCaCertPath?: string[];
  registryInsecure?: boolean;
  registryVerifyCerts?: boolean;
  registryRetryCount?: number;
  registryResponseHeaderTimeout?: number;
  debug?: boolean;
}

/** imgpkg's flags for reaching registries. */
export function addRegistryFlags(command: Command): Command {
  return command
    .optionsGroup('Registry options:')
    .addOption(
      new Option('--registry-username <name>', 'log in to the registries that the command names').env(
        'IMGPKG_USERNAME',
      ),
    )
    .addOption(new Option('--registry-password <text>', "that user's password").env('IMGPKG_PASSWORD'))
    .addOption(new Option('--registry-token <text>', 'a bearer token for them').env('IMGPKG_TOKEN'))
    .option('--registry-anon', "use no login, not even Docker's (env: IMGPKG_ANON)")
    .option('--registry-ca-cert-path <file>', 'also trust this CA; may be repeated', commaList)
    .option('--registry-insecure', 'allow plain HTTP')
    .option('--registry-verify-certs', "check registries' certificates; =false turns that off")
    .option('--registry-retry-count <n>', 'how often to try a request (default: 5)', wholeNumber)
    .option(
      '--registry-response-header-timeout <duration>',
      'how long a registry may stay silent (default: 60s)',
      duration,
    );
}

/** A login from the flags goes only to the registries of `named`: a bundle's lock can name any other. */
export function registryContext(flags: RegistryFlags, named: readonly string[], signal: AbortSignal): SourceContext {
  const context = userSourceContext(flags, signal);
  const hosts = named.map((text) => parseImageRef(text).registry);
  const given = { username: flags.registryUsername, password: flags.registryPassword, token: flags.registryToken };
  const anonymous = flags.registryAnon ?? process.env.IMGPKG_ANON === 'true';
  const registryLogin = (ref: ImageRef) =>
    loginFromEnv(ref) ?? (hosts.includes(ref.registry) && Object.values(given).some(Boolean) ? given : undefined);
  return {
    ...context,
    ...(anonymous ? { ambientCredentials: false } : { registryLogin }),
    network: {
      ...context.network,
      caCerts: flags.registryCaCertPath?.map(readCertificates).join('\n'),
      skipTlsVerify: flags.registryVerifyCerts === false ? ['*'] : [],
      plainHttpRegistries: flags.registryInsecure,
      attempts: flags.registryRetryCount,
      silenceMs: flags.registryResponseHeaderTimeout,
    },
  };
}

function readCertificates(file: string): string {
  const bytes = readUserFile(file);
  // DER starts with the tag of a sequence.
  const text = bytes[0] === 0x30 ? '' : decodeText(bytes, file);
  if (text.includes('-----BEGIN CERTIFICATE-----')) return text;
  throw new StrakeError('this is not a certificate in PEM', {
    code: 'invalid',
    at: { file },
    waysOn: ['convert a DER file with: openssl x509 -inform der -in FILE'],
  });
}

/** `IMGPKG_REGISTRY_HOSTNAME_x` names a registry, and the other variables that end in `_x` give its login. */
function loginFromEnv(ref: ImageRef, env = process.env): RegistryLogin | undefined {
  for (const [name, value = ''] of Object.entries(env)) {
    const suffix = /^IMGPKG_REGISTRY_HOSTNAME(_.+|)$/.exec(name)?.[1];
    if (suffix === undefined || !covers(value, ref)) continue;
    const field = (key: string) => env[`IMGPKG_REGISTRY_${key}${suffix}`];
    return {
      username: field('USERNAME'),
      password: field('PASSWORD'),
      identityToken: field('IDENTITY_TOKEN'),
      token: field('REGISTRY_TOKEN'),
    };
  }
  return undefined;
}
