import { generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { AsnConvert, OctetString } from '@peculiar/asn1-schema';
import * as x509 from '@peculiar/asn1-x509';

/** In PEM, under the names that `node:tls` takes. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface Subject {
  name: string;
  /** Kubernetes reads a client certificate's organisations as its groups. */
  groups?: string[];
  /** DNS names and IP addresses that it may serve. */
  hosts?: string[];
}

export interface Authority extends KeyPair {
  /** A certificate that is good for both serving and signing in. */
  issue(subject: Subject): KeyPair;
}

const ids = { ecdsaWithSha256: '1.2.840.10045.4.3.2', commonName: '2.5.4.3', organization: '2.5.4.10' };
const dayMs = 86_400_000;

function extension(extnID: string, value: object, critical = false): x509.Extension {
  return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

function distinguishedName({ name, groups = [] }: Subject): x509.Name {
  const part = (type: string, utf8String: string) =>
    new x509.RelativeDistinguishedName([
      new x509.AttributeTypeAndValue({ type, value: new x509.AttributeValue({ utf8String }) }),
    ]);
  return new x509.Name([...groups.map((group) => part(ids.organization, group)), part(ids.commonName, name)]);
}

function certify(subject: Subject, extensions: x509.Extension[], issuer?: { name: string; privateKey: KeyObject }) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signatureAlgorithm = new x509.AlgorithmIdentifier({ algorithm: ids.ecdsaWithSha256 });
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    // The first byte keeps the number positive.
    serialNumber: Uint8Array.of(1, ...randomBytes(15)).buffer,
    signature: signatureAlgorithm,
    issuer: distinguishedName(issuer ?? subject),
    validity: new x509.Validity({
      notBefore: new Date(Date.now() - dayMs),
      notAfter: new Date(Date.now() + 365 * dayMs),
    }),
    subject: distinguishedName(subject),
    subjectPublicKeyInfo: AsnConvert.parse(
      publicKey.export({ type: 'spki', format: 'der' }),
      x509.SubjectPublicKeyInfo,
    ),
    extensions: new x509.Extensions(extensions),
  });
  const signature = sign('sha256', Buffer.from(AsnConvert.serialize(tbsCertificate)), issuer?.privateKey ?? privateKey);
  const signed = new x509.Certificate({
    tbsCertificate,
    signatureAlgorithm,
    signatureValue: Uint8Array.from(signature).buffer,
  });
  const cert = new X509Certificate(Buffer.from(AsnConvert.serialize(signed))).toString();
  return { cert, key: privateKey.export({ type: 'sec1', format: 'pem' }).toString(), privateKey };
}

export function createAuthority(name: string): Authority {
  const { privateKey, ...own } = certify({ name }, [
    extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: true }), true),
    extension(
      x509.id_ce_keyUsage,
      new x509.KeyUsage(x509.KeyUsageFlags.digitalSignature | x509.KeyUsageFlags.keyCertSign),
      true,
    ),
  ]);
  return {
    ...own,
    issue(subject) {
      const usage = new x509.ExtendedKeyUsage([x509.id_kp_serverAuth, x509.id_kp_clientAuth]);
      const hosts = subject.hosts?.map(
        (host) => new x509.GeneralName(isIP(host) ? { iPAddress: host } : { dNSName: host }),
      );
      const extensions = [extension(x509.id_ce_extKeyUsage, usage)];
      if (hosts) extensions.push(extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName(hosts)));
      const { cert, key } = certify(subject, extensions, { name, privateKey });
      return { cert, key };
    },
  };
}
