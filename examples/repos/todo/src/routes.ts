// @generated from the routes of the server. Do not edit.
export const routes = ["/tasks", "/tasks/:id"] as const;
