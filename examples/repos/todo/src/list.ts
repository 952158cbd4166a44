export interface Task {
  title: string;
  done: boolean;
}

// Neither the regular expression nor the template below holds a comment.
const LINK = /https?:\/\/\S+/g;

export function render(tasks: Task[]): string {
  const lines = tasks.map((task) => `[${task.done ? "x" : " "}] ${task.title.replace(LINK, "")}`);
  return `
// To do
${lines.join("\n")}`;
}
