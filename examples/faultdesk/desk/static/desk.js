console.warn('The classic theme is deprecated and will be removed');
// Answers 404: nobody has published an announcement.
fetch('/static/announcement.json').catch(() => {});

document.querySelector('#filter')?.addEventListener('input', (event) => {
  for (const row of document.querySelectorAll('main li')) {
    row.hidden = !row.dataset.subject.includes(event.target.value);
  }
});

document.querySelector('#send')?.addEventListener('click', async (event) => {
  try {
    const response = await fetch(`/api/tickets/${event.target.dataset.ticket}/comments`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ body: document.querySelector('#comment').value }),
    });
    const item = document.createElement('li');
    item.textContent = (await response.json()).body;
    document.querySelector('#comments').append(item);
  } catch {
    document.querySelector('#status').textContent = 'You seem to be offline';
  }
});
