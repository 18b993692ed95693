import { route } from '../lib/router';
import { NewQuestion } from './new-question';
import { OpenChat } from './open-chat';
import './chat.css';

export default function Chat() {
  const id = route.value.segments[1];
  return id ? <OpenChat key={id} id={id} /> : <NewQuestion />;
}
