(import_statement name: [(dotted_name) @import (aliased_import name: (_) @import)])
(import_from_statement
  module_name: (_) @import
  name: [(dotted_name) @member (aliased_import name: (_) @member)])
(import_from_statement module_name: (_) @import (wildcard_import))

(class_definition name: (identifier) @type)
(function_definition name: (identifier) @function) @definition

(module (expression_statement (assignment left: (identifier) @name)))
(class_definition body: (block (expression_statement (assignment left: (identifier) @name))))
(assignment left: (attribute attribute: (identifier) @name))

(call function: [(identifier) @call @maybe_type (attribute attribute: (_) @call @maybe_type)])
(attribute object: (identifier) @maybe_type)
(class_definition
  superclasses: (argument_list [(identifier) @reference (attribute attribute: (_) @reference)]))
(type (identifier) @maybe_type)

(string) @string
(expression_statement (string) @comment)
(comment) @comment
(decorator) @annotation
