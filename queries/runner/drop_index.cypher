DROP INDEX {{ index | name }} IF EXISTS
