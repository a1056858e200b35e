// `trimtab setup` sets this unless it finds a Claude Code that is too old to take a hook after its start.
export const takesLateHooks: boolean = false;
