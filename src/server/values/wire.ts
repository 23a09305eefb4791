// What a form is made from, and what is said about the values in it.
import type { Json, JsonObject, JsonPath } from '../../base/index.ts';

export type { Json, JsonObject, JsonPath };

export interface FormField {
  key: string;
  /** `yaml` is for whatever no simpler control can hold. */
  control: 'group' | 'list' | 'switch' | 'choice' | 'number' | 'text' | 'password' | 'yaml';
  title?: string;
  description?: string;
  /** It must be given, having no default. */
  required?: boolean;
  deprecated?: boolean;
  /** The schema's default, for a field that gets none until the map or list item around it is given. */
  suggestion?: Json;
  choices?: Json[];
  fields?: FormField[];
  item?: FormField;
}

export interface ValuesForm {
  fields: FormField[];
  /** What holds where the user says nothing. Those that come from Secrets are placeholders. */
  defaults: JsonObject;
  /** The package's defaults as a file to read, with their comments. */
  defaultsText: string;
  /** The fields are guessed from the defaults, and nothing is checked against them. */
  schemaless: boolean;
}

export interface ValuesProblem {
  path: JsonPath;
  message: string;
  /** Set where the text is not YAML. */
  line?: number;
  /** Only its default speaks against the value, so the user may overrule it. */
  doubt?: true;
}

/** What an install's Secrets hold. */
export interface RevealedValues {
  /** The file that the form edits, as it is stored. */
  text: string;
  /** What each placeholder stands for. */
  values: Record<string, Json>;
}
