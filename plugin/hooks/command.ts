// `trimtab setup` writes this file again with the binary's own path.
export const command: readonly string[] = ["trimtab", "hook"];
