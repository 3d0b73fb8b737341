(call
  method: (identifier) @_callee
  arguments: (argument_list . (string) @import)
  (#any-of? @_callee "require" "require_relative" "load"))

(class name: [(constant) @type (scope_resolution name: (_) @type)])
(module name: [(constant) @type (scope_resolution name: (_) @type)])

(method name: (_) @function) @definition
(singleton_method name: (_) @function) @definition

(assignment left: [(constant) (instance_variable) (class_variable) (global_variable)] @name)

(call method: (identifier) @call)
(constant) @maybe_type

(string) @string
(comment) @comment
