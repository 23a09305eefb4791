import { NavLink } from 'react-router';
import { type Scope, useSession } from '../api/index.ts';
import { Icon, type IconName } from '../ui/index.ts';
import { Brand } from './brand.tsx';
import classes from './shell.module.css';

export function Navigation({ scope, onNavigate }: { scope: Scope; onNavigate?(): void }) {
  const { carvel, helm, version } = useSession();
  const link = (to: string, icon: IconName, label: string) => (
    <NavLink to={to} className={classes.link} onClick={onNavigate}>
      <Icon name={icon} size={18} />
      {label}
    </NavLink>
  );
  return (
    <nav className={classes.navigation} aria-label="Main">
      <Brand />
      {link(scope.page('installs'), 'package', 'Installs')}
      {(carvel || helm) && link(scope.page('catalog'), 'catalog', 'Catalog')}
      {(carvel || helm) && link(scope.page('repositories'), 'repository', 'Repositories')}
      <hr />
      {link('/fleet', 'stack', 'Fleet')}
      {link('/installs', 'globe', 'All clusters')}
      <small>Version {version}</small>
    </nav>
  );
}
